"""The default settings and the presets."""
