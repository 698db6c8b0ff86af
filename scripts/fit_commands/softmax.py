"""Fits a conditional logit model: a softmax over the alternatives of each choice."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize


class Choice(NamedTuple):
    """A training example with one row per alternative: logits = features @ weights + offsets."""

    features: np.ndarray
    offsets: np.ndarray
    is_correct: np.ndarray


def fit_weights(
    choices_by_user: Sequence[Sequence[Choice]], prior: Mapping[str, float], regularization: float
) -> dict[str, float]:
    """Return the maximum likelihood weights, with an L2 penalty on their distance from `prior`.

    Each user contributes equally to the loss, whatever their number of choices.
    """
    choices = [choice for user_choices in choices_by_user for choice in user_choices]
    choice_weights = np.concatenate(
        [
            np.full(len(user_choices), 1 / len(user_choices) / len(choices_by_user))
            for user_choices in choices_by_user
            if user_choices
        ]
    )
    features = np.concatenate([choice.features for choice in choices])
    offsets = np.concatenate([choice.offsets for choice in choices])
    is_correct = np.concatenate([choice.is_correct for choice in choices])
    row_counts = [len(choice.is_correct) for choice in choices]
    start_rows = np.cumsum([0, *row_counts[:-1]])
    prior_weights = np.array(list(prior.values()))
    # In whitened coordinates the optimizer needs a tenth of the iterations.
    second_moments = (features.T @ features).astype(float) / len(features)
    cholesky_factor = np.linalg.cholesky(second_moments + 0.01 * np.eye(len(prior)))
    unwhitening_matrix = np.linalg.inv(cholesky_factor).T

    def compute_loss_and_gradient(whitened_delta: np.ndarray) -> tuple[float, np.ndarray]:
        delta = unwhitening_matrix @ whitened_delta
        logits = features @ (prior_weights + delta).astype(np.float32) + offsets
        masses = np.exp(logits.astype(float).clip(-200, 200))
        total_masses = np.add.reduceat(masses, start_rows)
        correct_masses = np.add.reduceat(masses * is_correct, start_rows)
        logit_gradient = masses * (
            np.repeat(choice_weights / total_masses, row_counts)
            - is_correct * np.repeat(choice_weights / correct_masses, row_counts)
        )
        gradient = logit_gradient.astype(np.float32) @ features + 2 * regularization * delta
        data_loss = choice_weights @ np.log(total_masses / correct_masses)
        return data_loss + regularization * delta @ delta, unwhitening_matrix.T @ gradient

    result = minimize(
        compute_loss_and_gradient, np.zeros(len(prior)), jac=True, method="L-BFGS-B", tol=2e-5
    )
    print(f"  {len(choices)} choices, loss {result.fun:.4f}", flush=True)
    return dict(zip(prior, (prior_weights + unwhitening_matrix @ result.x).tolist(), strict=True))
