"""The jobs that join the other layers: train, load, tune, ask."""
