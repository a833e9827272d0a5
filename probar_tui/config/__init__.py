"""What users write, apart from playbooks and scenarios.

settings, project                        every setting; finding the project and merging its settings
parsers, browsers, break_on, lint_codes  values with a syntax of their own
allowed                                  `allow_errors` and `fail_on`
selectors                                the selector language
yamlfile                                 YAML and JSON with line numbers
fields, validation                       field types, and checking data against a dataclass
"""
