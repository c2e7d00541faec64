# Model-written example prompts for tools.yaml, each with the tools that could answer it.
prompts:
  - name: greeting
    text: Good morning! How are you doing?
  - name: run_tests
    text: Run the test suite and tell me what fails.
    expected_any: [terminal]
  - name: find_in_code
    text: Find every file in src that mentions retry_limit.
    expected_any: [search_files]
  - name: fix_typo
    text: Fix the typo in the second heading of README.md.
    expected_any: [patch]
  - name: latest_news
    text: What's the latest news on solid-state batteries?
    expected_any: [web_search]
  - name: summarize_page
    text: Summarize https://example.com/blog/launch for me.
    expected_any: [web_extract, browser_navigate]
  - name: recurring_reminder
    text: Remind me every Friday at 4pm to submit my timesheet.
    expected_any: [cronjob]
  - name: remember_preference
    text: Remember that I prefer metric units.
    expected_any: [memory]
  - name: draw_logo
    text: Draw a watercolor logo of a fox.
    expected_any: [image_generate]
  - name: open_prs
    text: Which PRs are still waiting for review in acme/storefront?
    expected_any: [mcp__github__list_pull_requests]
  - name: tell_team
    text: "Let #releases on Slack know that the deploy is finished."
    expected_any: [mcp__slack__post_message]
  - name: book_meeting
    text: Set up a 30-minute meeting with the design team on Tuesday afternoon.
    expected_any: [mcp__calendar__create_event, mcp__calendar__find_free_time]
  - name: count_rows
    text: How many orders in the database were refunded last month?
    expected_any: [mcp__postgres__query]
  - name: umbrella
    text: Do I need an umbrella in Lisbon tomorrow?
    expected_any: [mcp__weather__get_forecast]
  - name: production_crash
    text: Checkout keeps crashing in production. Get me the stack trace.
    expected_any: [mcp__sentry__list_issues, mcp__sentry__get_event]
  - name: weather_in_german
    text: Wie wird das Wetter morgen in Hamburg?
    expected_any: [mcp__weather__get_forecast]
