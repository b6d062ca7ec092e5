"""The data sets: catalogue, cards, readers, downloads and curation."""
