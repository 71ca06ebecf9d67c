# For the pre-commit framework; see docs/git.md. It runs the diskspd that is on the path.
- id: diskspd-check
  name: Check diskspd profiles
  description: Checks each profile and each of its variants, and touches no target.
  entry: diskspd --check --
  language: system
  files: \.xml$
