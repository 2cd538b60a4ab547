"""Setting feature weights to maximise a metric."""
