"""PET, the Pascal-like language of Gunter and Peled's Path Exploration Tool."""
