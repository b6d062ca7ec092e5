"""Measurements of the `hybrid` model and of the pretrained predictor."""
