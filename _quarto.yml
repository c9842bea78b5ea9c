project:
  type: website
  output-dir: _docs

format:
  html:
    # Other themes load their fonts from the network, and other methods their scripts.
    theme: default
    html-math-method: mathml
    css: site/styles.css
    include-after-body: site/search.html
    highlight-style: a11y
    toc: true
    toc-expand: true
    grid:
      sidebar-width: 300px
      body-width: 900px
      margin-width: 220px

website:
  title: srm_nb
  page-navigation: true
  sidebar:
    style: docked
    search: true
    collapse-level: 1
    contents:
      - section: Start here
        contents:
          - index.ipynb
          - guide/05_notation.ipynb
          - guide/06_papers.ipynb
      - section: Use it on your images
        contents:
          - guide/01_tutorial.ipynb
          - guide/02_file_formats.ipynb
          - guide/03_scaling.ipynb
      - section: Capacity and risk
        contents:
          - srm/00_risk.ipynb
          - srm/06_spectrum.ipynb
          - srm/07_structures.ipynb
          - srm/08_leave_one_out.ipynb
          - srm/09_criteria.ipynb
          - srm/01_smoothing.ipynb
          - srm/02_polynomials.ipynb
          - guide/07_explore_capacity.ipynb
          - srm/15_search.ipynb
          - srm/22_measured_capacity.ipynb
          - srm/20_error_estimate.ipynb
          - srm/21_probabilities.ipynb
          - srm/23_certificate.ipynb
          - srm/03_local_units.ipynb
          - srm/04_upright.ipynb
      - section: Stepwise generalization
        contents:
          - stepwise/01_model.ipynb
          - stepwise/02_replica.ipynb
          - stepwise/03_regimes.ipynb
          - guide/08_explore_compression.ipynb
          - stepwise/04_ellipsoid.ipynb
          - stepwise/05_gibbs.ipynb
          - stepwise/06_simulation.ipynb
          - stepwise/07_svm.ipynb
      - section: The experiments
        contents:
          - experiments/01_splits.ipynb
          - experiments/10_figure_1.ipynb
          - experiments/11_table_1.ipynb
          - experiments/12_guyon_claims.ipynb
          - experiments/20_gibbs_curves.ipynb
          - experiments/21_finite_size.ipynb
          - experiments/22_staircase.ipynb
          - experiments/23_svm_steps.ipynb
          - experiments/24_stepwise_claims.ipynb
          - experiments/25_sampler_speed.ipynb
          - experiments/30_two_papers.ipynb
          - experiments/31_accuracy.ipynb
          - experiments/40_capacity.ipynb
          - experiments/41_criteria.ipynb
      - section: Reference
        contents:
          - reference/01_classifier.ipynb
          - reference/02_srm.ipynb
          - reference/03_stepwise.ipynb
          - reference/04_plots.ipynb
          - reference/05_commands.ipynb
      - guide/04_benchmarks.ipynb
      - section: Contributing
        contents:
          - guide/09_contributing.ipynb
          - section: Inside the classifier
            contents:
              - srm/05_features.ipynb
              - srm/10_blocks.ipynb
              - srm/11_examples.ipynb
              - srm/12_solvers.ipynb
              - srm/13_path.ipynb
              - srm/14_grid.ipynb
              - srm/16_pixel_scale.ipynb
              - srm/17_arrays.ipynb
              - srm/18_classifier.ipynb
          - section: Inside the readers
            contents:
              - io/01_digits.ipynb
              - io/02_framing.ipynb
              - io/03_files.ipynb
              - io/04_pictures.ipynb
              - io/05_arrays.ipynb
              - io/06_tables.ipynb
              - io/07_columns.ipynb
              - io/08_libsvm.ipynb
              - io/09_read_images.ipynb
              - io/10_writing.ipynb
              - io/11_models.ipynb
          - section: Inside the commands
            contents:
              - app/01_diagnosis.ipynb
              - app/02_plots.ipynb
              - app/03_report.ipynb
              - app/04_cli.ipynb
          - section: Support
            contents:
              - support/01_compile.ipynb
              - support/02_style.ipynb
              - support/03_results.ipynb
              - support/04_threads.ipynb
