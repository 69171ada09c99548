"""NIfTI images to region means, voxels and time series. `reader.read_images` is the way in."""
