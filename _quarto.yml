project:
  type: website
  output-dir: _docs
  resources: [site/fonts/*, site/sliders.js, site/page.png, site/report.html]

format:
  html:
    # Other themes load their fonts from the network, and other methods their scripts.
    theme: default
    html-math-method: mathml
    css: site/styles.css
    include-after-body: site/fit.html
    filters: [site/filter.lua]
    highlight-style: a11y
    toc: true
    toc-expand: true
    grid:
      sidebar-width: 280px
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
      - index.ipynb
      - section: The manual
        contents:
          - guide/00_which_tool.ipynb
          - guide/01_tutorial.ipynb
          - guide/02_real_data.ipynb
          - guide/03_labelling.ipynb
          - guide/05_sheets.ipynb
          - guide/06_own_features.ipynb
          - guide/07_file_formats.ipynb
          - guide/08_scaling.ipynb
          - guide/16_inspection.ipynb
          - guide/17_objects.ipynb
          - section: Reference
            contents:
              - reference/01_classifier.ipynb
              - reference/02_kernels.ipynb
              - reference/03_srm.ipynb
              - reference/04_stepwise.ipynb
              - reference/06_commands.ipynb
      - section: The course
        contents:
          - guide/09_course.ipynb
          - guide/10_notation.ipynb
          - guide/11_papers.ipynb
          - section: Capacity and risk
            contents:
              - capacity/01_risk.ipynb
              - capacity/02_shattering.ipynb
              - capacity/03_vc_bound.ipynb
              - capacity/04_plain_method.ipynb
              - capacity/05_spectrum.ipynb
              - capacity/06_structures.ipynb
              - capacity/07_leave_one_out.ipynb
              - capacity/08_criteria.ipynb
              - capacity/09_effective_capacity.ipynb
              - pictures/01_smoothing.ipynb
              - kernels/01_polynomials.ipynb
              - guide/12_explore_capacity.ipynb
              - capacity/10_search.ipynb
              - trust/01_measured_capacity.ipynb
              - pictures/02_local_units.ipynb
              - pictures/03_upright.ipynb
          - section: Stepwise generalization
            contents:
              - stepwise/01_model.ipynb
              - stepwise/02_replica.ipynb
              - stepwise/03_regimes.ipynb
              - guide/13_explore_compression.ipynb
              - stepwise/04_ellipsoid.ipynb
              - stepwise/05_gibbs.ipynb
              - stepwise/06_svm.ipynb
              - stepwise/07_max_margin.ipynb
          - section: Today's theory
            contents:
              - modern/01_double_descent.ipynb
              - modern/02_explore_double_descent.ipynb
              - modern/03_margins.ipynb
              - labelling/01_learning_curves.ipynb
              - modern/04_scaling_laws.ipynb
          - section: Beyond digits
            contents:
              - kernels/02_patches.ipynb
              - pictures/04_colour.ipynb
              - pictures/05_paper.ipynb
              - kernels/03_views.ipynb
              - pictures/06_scattering.ipynb
              - kernels/04_symmetry.ipynb
              - capacity/18_blending.ipynb
          - section: An error figure to trust
            contents:
              - trust/02_error_estimate.ipynb
              - trust/03_probabilities.ipynb
              - trust/04_suspects.ipynb
              - capacity/11_groups.ipynb
              - capacity/12_one_decay.ipynb
              - trust/05_near_copies.ipynb
              - trust/06_few_examples.ipynb
              - capacity/13_leverage.ipynb
              - trust/07_familiarity.ipynb
              - trust/08_decisions.ipynb
              - trust/09_audit.ipynb
              - trust/10_certificate.ipynb
          - section: Spending labels well
            contents:
              - labelling/02_forecast.ipynb
              - labelling/03_suggest.ipynb
              - labelling/04_unlabelled.ipynb
              - trust/11_chosen_labels.ipynb
      - section: The experiments
        contents:
          - experiments/01_splits.ipynb
          - experiments/02_figure_1.ipynb
          - experiments/03_table_1.ipynb
          - experiments/04_guyon_claims.ipynb
          - experiments/05_smoothing.ipynb
          - experiments/06_multilayer.ipynb
          - experiments/07_gibbs_curves.ipynb
          - experiments/08_svm_steps.ipynb
          - experiments/09_stepwise_claims.ipynb
          - experiments/10_two_papers.ipynb
          - experiments/11_accuracy.ipynb
          - experiments/12_beyond_digits.ipynb
          - experiments/13_constants.ipynb
          - experiments/14_capacity.ipynb
          - experiments/15_coverage.ipynb
          - experiments/16_labelling.ipynb
          - guide/14_benchmarks.ipynb
      - section: The internals
        contents:
          - guide/15_contributing.ipynb
          - section: Inside the classifier
            contents:
              - pictures/07_stages.ipynb
              - pictures/08_cropping.ipynb
              - pictures/09_pictures.ipynb
              - pictures/10_images.ipynb
              - pictures/11_embeddings.ipynb
              - pictures/13_preparation.ipynb
              - kernels/05_kernel.ipynb
              - capacity/14_examples.ipynb
              - capacity/15_solvers.ipynb
              - capacity/16_hold_outs.ipynb
              - capacity/17_learner.ipynb
              - trust/12_assessment.ipynb
              - trust/13_influence.ipynb
              - trust/14_inspection.ipynb
              - srm/01_candidates.ipynb
              - srm/03_batches.ipynb
              - srm/04_fitted.ipynb
              - srm/05_proving.ipynb
              - srm/06_training.ipynb
              - srm/07_classifier.ipynb
              - srm/08_certify.ipynb
              - srm/09_suggesting.ipynb
              - srm/11_explaining.ipynb
              - srm/12_inspector.ipynb
              - piles/01_answers.ipynb
              - piles/02_audit.ipynb
              - piles/03_rounds.ipynb
              - piles/04_pile.ipynb
          - section: Inside sheets and the finder
            contents:
              - regions/01_regions.ipynb
              - regions/02_grids.ipynb
              - regions/03_turning.ipynb
              - regions/04_proposals.ipynb
              - regions/05_finding.ipynb
              - regions/06_strings.ipynb
              - regions/07_finder.ipynb
          - section: Inside the readers
            contents:
              - io/01_digits.ipynb
              - io/02_files.ipynb
              - io/03_pictures.ipynb
              - io/04_folders.ipynb
              - io/05_arrays.ipynb
              - io/06_tables.ipynb
              - io/07_label_files.ipynb
              - io/08_read.ipynb
              - io/09_regions.ipynb
              - io/10_writing.ipynb
              - io/11_models.ipynb
              - io/12_migrations.ipynb
              - io/13_box_files.ipynb
          - section: Inside the commands
            contents:
              - app/01_plots.ipynb
              - app/02_report.ipynb
              - app/03_cli.ipynb
              - app/04_inputs.ipynb
              - app/05_answers.ipynb
              - app/06_job.ipynb
              - app/07_server.ipynb
              - app/08_book.ipynb
          - section: The engine
            contents:
              - engine/01_compile.ipynb
              - engine/02_blocks.ipynb
              - engine/03_style.ipynb
              - engine/04_messages.ipynb
              - engine/05_budget.ipynb
