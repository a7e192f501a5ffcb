root: true
extends: eslint:recommended
parserOptions:
  ecmaVersion: 2020
rules:
  # Scripts share one scope, which ESLint cannot see. tsc finds the names that none of them defines.
  no-undef: "off"
  no-unused-vars: [error, { vars: local }]

  eqeqeq: error
  indent: [error, 2]
  max-len: [error, 120]
  no-eval: error
  no-implied-eval: error
  no-new-func: error
  no-shadow: error
  no-var: error
  prefer-const: error
  quotes: [error, double]
  semi: error
  # Text from a trace must never be parsed as HTML.
  no-restricted-properties:
    - error
    - property: innerHTML
    - property: outerHTML
    - property: insertAdjacentHTML
    - { object: document, property: write }
