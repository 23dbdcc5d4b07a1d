"""Drop-in replacements for other loaders, on the same engine as `tfpicpac.dataset`."""
