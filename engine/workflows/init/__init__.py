"""`engine init`: a starter policy, the site, the editor's schema and the CI workflow."""
