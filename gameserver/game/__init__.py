"""The gate, frames, votes, reliability and points. It knows nothing of slides or patients."""
