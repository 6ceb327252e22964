"""Study files: their outline, their encoding, and migrations from earlier formats."""
