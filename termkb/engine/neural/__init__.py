"""An optional transformer that reranks and extends the candidates for prose, Python and SQL."""
