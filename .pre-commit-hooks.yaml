- id: stipule-fmt
  name: stipule fmt
  description: Put rule files into the standard layout.
  entry: stipule fmt
  language: python
  files: \.stip$

- id: stipule-test
  name: stipule test
  description: Compile the project's rules and run their examples.
  entry: stipule test
  language: python
  files: (\.(stip|csv|txt)|pyproject\.toml)$
  # A file may be a library with no mode, so the rules come from `args` or [tool.stipule].
  pass_filenames: false
