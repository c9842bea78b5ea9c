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
    include-after-body: [site/search.html, site/fit.html]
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
          - guide/01_tutorial.ipynb
          - guide/10_real_data.ipynb
          - guide/12_labelling.ipynb
          - guide/13_pile.ipynb
          - guide/14_sheets.ipynb
          - guide/11_own_features.ipynb
          - guide/02_file_formats.ipynb
          - guide/03_scaling.ipynb
          - section: Reference
            contents:
              - reference/01_classifier.ipynb
              - reference/06_kernels.ipynb
              - reference/02_srm.ipynb
              - reference/03_stepwise.ipynb
              - reference/04_plots.ipynb
              - reference/05_commands.ipynb
      - section: The course
        contents:
          - guide/00_course.ipynb
          - guide/05_notation.ipynb
          - guide/06_papers.ipynb
          - section: Capacity and risk
            contents:
              - capacity/00_risk.ipynb
              - capacity/14_shattering.ipynb
              - capacity/15_vc_bound.ipynb
              - capacity/01_plain_method.ipynb
              - capacity/02_spectrum.ipynb
              - capacity/03_structures.ipynb
              - capacity/04_leave_one_out.ipynb
              - capacity/05_criteria.ipynb
              - capacity/18_effective_capacity.ipynb
              - pictures/01_smoothing.ipynb
              - kernels/01_polynomials.ipynb
              - guide/07_explore_capacity.ipynb
              - capacity/12_search.ipynb
              - trust/00_measured_capacity.ipynb
              - pictures/02_local_units.ipynb
              - pictures/03_upright.ipynb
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
              - stepwise/08_quadratic_features.ipynb
              - stepwise/09_max_margin.ipynb
          - section: Today's theory
            contents:
              - modern/01_double_descent.ipynb
              - modern/02_explore_double_descent.ipynb
              - modern/03_margins.ipynb
              - labelling/02_learning_curves.ipynb
              - modern/04_scaling_laws.ipynb
          - section: Beyond digits
            contents:
              - kernels/02_patches.ipynb
              - pictures/04_marks.ipynb
              - pictures/05_colour.ipynb
              - pictures/06_paper.ipynb
              - kernels/03_views.ipynb
              - kernels/04_blends.ipynb
              - pictures/07_scattering.ipynb
              - pictures/08_textures.ipynb
              - kernels/05_symmetry.ipynb
              - kernels/06_invariants.ipynb
          - section: An error figure to trust
            contents:
              - trust/01_error_estimate.ipynb
              - trust/02_probabilities.ipynb
              - trust/03_suspects.ipynb
              - capacity/09_groups.ipynb
              - capacity/16_one_decay.ipynb
              - trust/10_alignment.ipynb
              - trust/04_near_copies.ipynb
              - trust/05_few_examples.ipynb
              - capacity/13_leverage.ipynb
              - trust/06_familiarity.ipynb
              - trust/07_decisions.ipynb
              - trust/08_audit.ipynb
              - trust/09_audit_plans.ipynb
              - trust/11_certificate.ipynb
          - section: Spending labels well
            contents:
              - labelling/03_forecast.ipynb
              - labelling/04_suggest.ipynb
              - labelling/05_unlabelled.ipynb
              - trust/12_chosen_labels.ipynb
      - section: The experiments
        contents:
          - experiments/01_splits.ipynb
          - experiments/10_figure_1.ipynb
          - experiments/11_table_1.ipynb
          - experiments/12_guyon_claims.ipynb
          - experiments/14_smoothing.ipynb
          - experiments/15_bound_factor.ipynb
          - experiments/17_multilayer.ipynb
          - experiments/20_gibbs_curves.ipynb
          - experiments/22_staircase.ipynb
          - experiments/23_svm_steps.ipynb
          - experiments/24_stepwise_claims.ipynb
          - experiments/30_two_papers.ipynb
          - experiments/31_accuracy.ipynb
          - experiments/32_beyond_digits.ipynb
          - experiments/33_constants.ipynb
          - experiments/34_fields.ipynb
          - experiments/40_capacity.ipynb
          - experiments/42_coverage.ipynb
          - experiments/43_labelling.ipynb
          - experiments/44_audits.ipynb
          - experiments/46_batches.ipynb
          - guide/04_benchmarks.ipynb
      - section: The internals
        contents:
          - guide/09_contributing.ipynb
          - section: Inside the classifier
            contents:
              - pictures/09_stages.ipynb
              - pictures/10_cropping.ipynb
              - pictures/11_pictures.ipynb
              - pictures/12_images.ipynb
              - pictures/14_own_features.ipynb
              - pictures/15_networks.ipynb
              - pictures/17_surroundings.ipynb
              - pictures/20_sheets.ipynb
              - pictures/22_pixel_scale.ipynb
              - pictures/23_preparation.ipynb
              - kernels/07_kernel.ipynb
              - kernels/08_paper_kernel.ipynb
              - capacity/06_examples.ipynb
              - capacity/07_solvers.ipynb
              - capacity/10_hold_outs.ipynb
              - capacity/17_learner.ipynb
              - trust/13_assessment.ipynb
              - trust/14_diagnosis.ipynb
              - srm/01_arrays.ipynb
              - srm/02_candidates.ipynb
              - srm/03_records.ipynb
              - srm/04_batches.ipynb
              - srm/05_fitted.ipynb
              - srm/06_training.ipynb
              - srm/07_classifier.ipynb
              - srm/08_certify.ipynb
              - labelling/06_sample.ipynb
              - srm/10_suggesting.ipynb
              - srm/11_forecasting.ipynb
              - piles/01_answers.ipynb
              - piles/02_draws.ipynb
              - piles/03_audit.ipynb
              - piles/04_rounds.ipynb
              - piles/05_pile.ipynb
          - section: Inside the readers
            contents:
              - io/01_digits.ipynb
              - io/03_files.ipynb
              - io/06_pictures.ipynb
              - io/07_deep_pictures.ipynb
              - io/08_folders.ipynb
              - io/09_arrays.ipynb
              - io/10_tables.ipynb
              - io/12_label_files.ipynb
              - io/14_read.ipynb
              - io/15_sheets.ipynb
              - io/17_writing.ipynb
              - io/18_models.ipynb
              - io/19_turned_sheets.ipynb
              - io/20_migrations.ipynb
          - section: Inside the commands
            contents:
              - app/01_plots.ipynb
              - app/02_report.ipynb
              - app/03_cli.ipynb
              - app/04_arguments.ipynb
              - app/05_inputs.ipynb
              - app/06_answers.ipynb
              - app/07_sorting.ipynb
              - app/09_labels_file.ipynb
              - app/10_job_results.ipynb
              - app/11_job.ipynb
              - app/13_server.ipynb
          - section: Engine and support
            contents:
              - engine/01_compile.ipynb
              - engine/03_blocks.ipynb
              - engine/04_precision.ipynb
              - engine/05_messages.ipynb
              - engine/08_budget.ipynb
              - engine/10_whole_files.ipynb
              - support/01_style.ipynb
