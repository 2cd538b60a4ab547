"""Translation metrics as sentence statistics that add up."""
