"""What Python and JavaScript share: objects with named members, reached through expressions."""
