"""A clinician's review of the suspects, the signature, and what follows from it."""
