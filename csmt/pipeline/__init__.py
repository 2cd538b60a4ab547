"""The stages that lead from parallel text to a tuned model."""
