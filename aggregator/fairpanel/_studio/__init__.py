"""Label Studio's formats: labeling configs, results, predictions and exports. No network."""
