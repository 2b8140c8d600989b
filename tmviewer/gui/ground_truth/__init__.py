"""The Ground truth tab, and relevance judging in any result grid."""
