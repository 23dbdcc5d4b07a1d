"""The commands. Each is a function under `declaring.command`, and `tfpicpac.cli` lists them.

One that needs TensorFlow, OpenCV or an extra imports it when it runs, so that the others start quickly.
"""
