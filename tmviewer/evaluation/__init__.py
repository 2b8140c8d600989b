"""Ground-truth lists and retrieval evaluation."""
