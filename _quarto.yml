project:
  type: website

format:
  html:
    theme: default
    html-math-method: mathml
    toc: true

website:
  title: srm_nb
  sidebar:
    contents: auto
