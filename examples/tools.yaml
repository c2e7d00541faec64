# A model-written example catalog: agent built-ins and the tools of eight MCP servers.
tools:
  - name: terminal
    toolset: terminal
    description: Run a shell command and return its output and exit code. Use it for builds, tests, git,
      package installs and process management. Long-running commands can be started in the background.
    parameters:
      type: object
      properties:
        command:
          type: string
          description: The shell command to run.
        workdir:
          type: string
          description: Directory to run the command in.
        timeout:
          type: integer
          description: Seconds to wait before stopping the command.
        background:
          type: boolean
          description: Return at once and leave the command running.
      required:
        - command
  - name: read_file
    toolset: file
    description: Read a text file and return its contents with line numbers. Page through large files
      with offset and limit.
    parameters:
      type: object
      properties:
        path:
          type: string
          description: Absolute or relative path of the file.
        offset:
          type: integer
          description: First line to return, starting at 1.
        limit:
          type: integer
          description: Maximum number of lines.
      required:
        - path
  - name: write_file
    toolset: file
    description: Write content to a file, replacing whatever it held. Missing parent directories are created.
    parameters:
      type: object
      properties:
        path:
          type: string
          description: Path of the file to create or overwrite.
        content:
          type: string
          description: Complete text of the file.
      required:
        - path
        - content
  - name: patch
    toolset: file
    description: Edit part of an existing file by replacing one piece of text with another, or apply a
      multi-file patch. Returns a unified diff of the change.
    parameters:
      type: object
      properties:
        mode:
          type: string
          description: Kind of edit.
          enum:
            - replace
            - patch
        path:
          type: string
          description: File to edit in replace mode.
        old_string:
          type: string
          description: Text to find; must be unique unless replace_all is set.
        new_string:
          type: string
          description: Replacement text.
        replace_all:
          type: boolean
          description: Replace every occurrence.
        patch:
          type: string
          description: Patch text for patch mode.
      required:
        - mode
  - name: search_files
    toolset: file
    description: Search inside files with a regular expression, or find files by name. Ignored and binary
      files are skipped.
    parameters:
      type: object
      properties:
        pattern:
          type: string
          description: Regular expression for contents, or a glob for names.
        target:
          type: string
          description: What to match against.
          enum:
            - content
            - files
        path:
          type: string
          description: Directory to search.
        file_glob:
          type: string
          description: Only search files matching this glob, such as *.py.
        limit:
          type: integer
          description: Maximum number of matches.
      required:
        - pattern
  - name: web_search
    toolset: web
    description: Search the web for current information. Returns titles, URLs and short snippets.
    parameters:
      type: object
      properties:
        query:
          type: string
          description: Search terms.
        limit:
          type: integer
          description: Number of results.
      required:
        - query
  - name: web_extract
    toolset: web
    description: Fetch web pages or online PDFs and return their main content as Markdown. Does not click
      or sign in.
    parameters:
      type: object
      properties:
        urls:
          type: array
          description: Up to five URLs to fetch.
          items:
            type: string
      required:
        - urls
  - name: browser_navigate
    toolset: browser
    description: Open a URL in an interactive browser session. Use it for sites that need clicking, forms
      or JavaScript. Call it before the other browser tools.
    parameters:
      type: object
      properties:
        url:
          type: string
          description: Address of the page to load.
      required:
        - url
  - name: browser_snapshot
    toolset: browser
    description: Return the accessibility tree of the current browser page, with a reference for each
      interactive element.
    parameters:
      type: object
      properties:
        full:
          type: boolean
          description: Include all page text as well as interactive elements.
  - name: browser_click
    toolset: browser
    description: Click a button, link or other element on the current browser page.
    parameters:
      type: object
      properties:
        ref:
          type: string
          description: Element reference from the latest snapshot.
        button:
          type: string
          description: Mouse button.
          enum:
            - left
            - right
            - middle
      required:
        - ref
  - name: cronjob
    toolset: cronjob
    description: Schedule a prompt to run later, once or on a recurring schedule. Use it for reminders
      and periodic reports. Existing jobs can be listed, updated, paused or removed.
    parameters:
      type: object
      properties:
        action:
          type: string
          description: Operation to perform.
          enum:
            - create
            - list
            - update
            - pause
            - resume
            - remove
        schedule:
          type: string
          description: Cron expression, interval such as 2h, or ISO timestamp.
        prompt:
          type: string
          description: Self-contained instruction to run.
        job_id:
          type: string
          description: Job to change.
      required:
        - action
  - name: memory
    toolset: memory
    description: Save lasting facts to persistent memory so they are available in later conversations.
      Store user preferences, corrections and details of the environment.
    parameters:
      type: object
      properties:
        action:
          type: string
          description: Operation to perform.
          enum:
            - add
            - replace
            - remove
        target:
          type: string
          description: Store to change.
          enum:
            - memory
            - user
        content:
          type: string
          description: Fact to remember.
        old_text:
          type: string
          description: Text identifying the entry to replace or remove.
      required:
        - action
        - target
  - name: todo
    toolset: todo
    description: Keep a task list for multi-step work in this conversation. Call it without arguments
      to read the list.
    parameters:
      type: object
      properties:
        todos:
          type: array
          description: Tasks to write.
          items:
            type: object
            properties:
              id:
                type: string
                description: Stable task identifier.
              content:
                type: string
                description: What has to be done.
              status:
                type: string
                description: Progress of the task.
                enum:
                  - pending
                  - in_progress
                  - completed
                  - cancelled
            required:
              - id
              - content
              - status
        merge:
          type: boolean
          description: Update tasks by id instead of replacing the list.
  - name: execute_code
    toolset: code_execution
    description: Execute a Python script in a sandbox and return what it prints. Use it for calculations,
      data processing and loops over other tools.
    parameters:
      type: object
      properties:
        code:
          type: string
          description: Python source to execute.
      required:
        - code
  - name: image_generate
    toolset: image_gen
    description: Generate an image from a text description and return its URL.
    parameters:
      type: object
      properties:
        prompt:
          type: string
          description: Subject, style and composition of the image.
        aspect_ratio:
          type: string
          description: Shape of the image.
          enum:
            - landscape
            - square
            - portrait
      required:
        - prompt
  - name: skill_view
    toolset: skills
    description: Load the instructions of a skill, or one of its supporting files.
    parameters:
      type: object
      properties:
        name:
          type: string
          description: Name of the skill.
        file_path:
          type: string
          description: Supporting file inside the skill.
      required:
        - name
  - name: skills_list
    toolset: skills
    description: List the installed skills with a short description of each.
    parameters:
      type: object
      properties:
        category:
          type: string
          description: Only list skills in this category.
  - name: skill_manage
    toolset: skills
    description: Create, edit or delete a skill. A skill records a reusable procedure for a recurring
      kind of task.
    parameters:
      type: object
      properties:
        action:
          type: string
          description: Operation to perform.
          enum:
            - create
            - edit
            - delete
        name:
          type: string
          description: Name of the skill.
        content:
          type: string
          description: Markdown instructions with front matter.
      required:
        - action
        - name
  - name: mcp__github__search_code
    toolset: mcp-github
    description: Search source code across GitHub repositories. Returns file paths and matching fragments.
    parameters:
      type: object
      properties:
        query:
          type: string
          description: 'Search terms, with qualifiers such as language: or org:.'
        per_page:
          type: integer
          description: Results per page.
      required:
        - query
  - name: mcp__github__get_file_contents
    toolset: mcp-github
    description: Get a file or a directory listing from a GitHub repository.
    parameters:
      type: object
      properties:
        owner:
          type: string
          description: Account or organization that owns the repository.
        repo:
          type: string
          description: Repository name.
        path:
          type: string
          description: Path inside the repository.
        ref:
          type: string
          description: Branch, tag or commit SHA.
      required:
        - owner
        - repo
        - path
  - name: mcp__github__list_issues
    toolset: mcp-github
    description: List issues in a GitHub repository, filtered by state and label.
    parameters:
      type: object
      properties:
        owner:
          type: string
          description: Account or organization that owns the repository.
        repo:
          type: string
          description: Repository name.
        state:
          type: string
          description: Issue state.
          enum:
            - open
            - closed
            - all
        labels:
          type: array
          description: Labels an issue must have.
          items:
            type: string
      required:
        - owner
        - repo
  - name: mcp__github__create_issue
    toolset: mcp-github
    description: Open a new issue in a GitHub repository.
    parameters:
      type: object
      properties:
        owner:
          type: string
          description: Account or organization that owns the repository.
        repo:
          type: string
          description: Repository name.
        title:
          type: string
          description: Issue title.
        body:
          type: string
          description: Issue text in Markdown.
        labels:
          type: array
          description: Labels to apply.
          items:
            type: string
        assignees:
          type: array
          description: Logins to assign.
          items:
            type: string
      required:
        - owner
        - repo
        - title
  - name: mcp__github__list_pull_requests
    toolset: mcp-github
    description: List pull requests in a GitHub repository with their authors and review status.
    parameters:
      type: object
      properties:
        owner:
          type: string
          description: Account or organization that owns the repository.
        repo:
          type: string
          description: Repository name.
        state:
          type: string
          description: Pull request state.
          enum:
            - open
            - closed
            - all
        sort:
          type: string
          description: Sort order.
          enum:
            - created
            - updated
            - popularity
      required:
        - owner
        - repo
  - name: mcp__github__create_pull_request
    toolset: mcp-github
    description: Open a pull request that proposes merging one branch into another.
    parameters:
      type: object
      properties:
        owner:
          type: string
          description: Account or organization that owns the repository.
        repo:
          type: string
          description: Repository name.
        title:
          type: string
          description: Pull request title.
        head:
          type: string
          description: Branch with the changes.
        base:
          type: string
          description: Branch to merge into.
        draft:
          type: boolean
          description: Open it as a draft.
      required:
        - owner
        - repo
        - title
        - head
        - base
  - name: mcp__github__review_pull_request
    toolset: mcp-github
    description: Submit a review on a pull request. A review can approve, request changes or leave line
      comments.
    parameters:
      type: object
      properties:
        owner:
          type: string
          description: Account or organization that owns the repository.
        repo:
          type: string
          description: Repository name.
        number:
          type: integer
          description: Pull request number.
        event:
          type: string
          description: Review verdict.
          enum:
            - APPROVE
            - REQUEST_CHANGES
            - COMMENT
        comments:
          type: array
          description: Comments on the diff.
          items:
            type: object
            properties:
              path:
                type: string
                description: Changed file.
              line:
                type: integer
                description: Line number.
              body:
                type: string
                description: Comment text.
            required:
              - path
              - line
              - body
      required:
        - owner
        - repo
        - number
        - event
  - name: mcp__github__merge_pull_request
    toolset: mcp-github
    description: Merge a pull request into its base branch. Fails if required checks have not passed.
    parameters:
      type: object
      properties:
        owner:
          type: string
          description: Account or organization that owns the repository.
        repo:
          type: string
          description: Repository name.
        number:
          type: integer
          description: Pull request number.
        method:
          type: string
          description: How to combine the commits.
          enum:
            - merge
            - squash
            - rebase
      required:
        - owner
        - repo
        - number
  - name: mcp__github__list_workflow_runs
    toolset: mcp-github
    description: List recent GitHub Actions workflow runs with their status and failed jobs.
    parameters:
      type: object
      properties:
        owner:
          type: string
          description: Account or organization that owns the repository.
        repo:
          type: string
          description: Repository name.
        branch:
          type: string
          description: Only runs for this branch.
        status:
          type: string
          description: Run status.
          enum:
            - queued
            - in_progress
            - success
            - failure
      required:
        - owner
        - repo
  - name: mcp__slack__list_channels
    toolset: mcp-slack
    description: List the channels in the Slack workspace with their topics and member counts.
    parameters:
      type: object
      properties:
        visibility:
          type: string
          description: Kind of channel.
          enum:
            - public
            - private
            - all
        cursor:
          type: string
          description: Cursor for the next page.
  - name: mcp__slack__post_message
    toolset: mcp-slack
    description: Post a message to a Slack channel or send a direct message. Give a thread timestamp to
      reply in a thread.
    parameters:
      type: object
      properties:
        channel:
          type: string
          description: Channel name, channel ID or user ID.
        text:
          type: string
          description: Message text.
        thread_ts:
          type: string
          description: Timestamp of the parent message.
      required:
        - channel
        - text
  - name: mcp__slack__get_channel_history
    toolset: mcp-slack
    description: Read recent messages from a Slack channel, newest first.
    parameters:
      type: object
      properties:
        channel:
          type: string
          description: Channel name or ID.
        oldest:
          type: string
          description: Only messages after this timestamp.
        limit:
          type: integer
          description: Maximum number of messages.
      required:
        - channel
  - name: mcp__slack__search_messages
    toolset: mcp-slack
    description: Search Slack messages across all accessible channels and conversations.
    parameters:
      type: object
      properties:
        query:
          type: string
          description: 'Search terms, with modifiers such as from: or in:.'
        sort:
          type: string
          description: Sort order.
          enum:
            - score
            - timestamp
      required:
        - query
  - name: mcp__slack__add_reaction
    toolset: mcp-slack
    description: Add an emoji reaction to a Slack message.
    parameters:
      type: object
      properties:
        channel:
          type: string
          description: Channel holding the message.
        timestamp:
          type: string
          description: Timestamp of the message.
        emoji:
          type: string
          description: Emoji name without colons.
      required:
        - channel
        - timestamp
        - emoji
  - name: mcp__calendar__list_events
    toolset: mcp-calendar
    description: List calendar events in a time range, with their attendees and locations.
    parameters:
      type: object
      properties:
        time_min:
          type: string
          description: Start of the range.
        time_max:
          type: string
          description: End of the range.
        query:
          type: string
          description: Text an event must contain.
      required:
        - time_min
        - time_max
  - name: mcp__calendar__create_event
    toolset: mcp-calendar
    description: Create a calendar event or meeting and invite attendees. Events can repeat and carry
      a video call link.
    parameters:
      type: object
      properties:
        summary:
          type: string
          description: Event title.
        start:
          type: object
          properties:
            date_time:
              type: string
              description: RFC 3339 date and time.
            time_zone:
              type: string
              description: IANA time zone name.
          required:
            - date_time
          description: When the event starts.
        end:
          type: object
          properties:
            date_time:
              type: string
              description: RFC 3339 date and time.
            time_zone:
              type: string
              description: IANA time zone name.
          required:
            - date_time
          description: When the event ends.
        attendees:
          type: array
          description: Email addresses to invite.
          items:
            type: string
        recurrence:
          type: string
          description: Repeat rule in RRULE form.
      required:
        - summary
        - start
        - end
  - name: mcp__calendar__update_event
    toolset: mcp-calendar
    description: Change the time, title or location of an existing calendar event.
    parameters:
      type: object
      properties:
        event_id:
          type: string
          description: Event to change.
        summary:
          type: string
          description: New title.
        start:
          type: object
          properties:
            date_time:
              type: string
              description: RFC 3339 date and time.
            time_zone:
              type: string
              description: IANA time zone name.
          required:
            - date_time
          description: New start.
        end:
          type: object
          properties:
            date_time:
              type: string
              description: RFC 3339 date and time.
            time_zone:
              type: string
              description: IANA time zone name.
          required:
            - date_time
          description: New end.
        location:
          type: string
          description: New location.
      required:
        - event_id
  - name: mcp__calendar__delete_event
    toolset: mcp-calendar
    description: Delete a calendar event and optionally notify its attendees.
    parameters:
      type: object
      properties:
        event_id:
          type: string
          description: Event to delete.
        notify:
          type: string
          description: Who receives a cancellation.
          enum:
            - all
            - external
            - none
      required:
        - event_id
  - name: mcp__calendar__find_free_time
    toolset: mcp-calendar
    description: Find time slots when all the given people are available.
    parameters:
      type: object
      properties:
        attendees:
          type: array
          description: Email addresses to check.
          items:
            type: string
        duration_minutes:
          type: integer
          description: Length of the slot.
        time_min:
          type: string
          description: Earliest start.
        time_max:
          type: string
          description: Latest end.
      required:
        - attendees
        - duration_minutes
  - name: mcp__postgres__query
    toolset: mcp-postgres
    description: Run a read-only SQL query against the PostgreSQL database and return the rows.
    parameters:
      type: object
      properties:
        sql:
          type: string
          description: SELECT statement.
        params:
          type: array
          description: Values for numbered placeholders.
          items:
            type: string
        max_rows:
          type: integer
          description: Maximum number of rows.
      required:
        - sql
  - name: mcp__postgres__execute
    toolset: mcp-postgres
    description: Execute a SQL statement that changes data or schema. It runs in a transaction and returns
      the number of affected rows.
    parameters:
      type: object
      properties:
        sql:
          type: string
          description: INSERT, UPDATE, DELETE or DDL statement.
        dry_run:
          type: boolean
          description: Roll back instead of committing.
      required:
        - sql
  - name: mcp__postgres__list_tables
    toolset: mcp-postgres
    description: List the tables and views of a database schema with estimated row counts.
    parameters:
      type: object
      properties:
        schema:
          type: string
          description: Schema name; public by default.
  - name: mcp__postgres__describe_table
    toolset: mcp-postgres
    description: Show the columns, types, indexes and foreign keys of a database table.
    parameters:
      type: object
      properties:
        table:
          type: string
          description: Table name.
        schema:
          type: string
          description: Schema name.
      required:
        - table
  - name: mcp__postgres__explain_query
    toolset: mcp-postgres
    description: Show the execution plan of a SQL query to diagnose slow performance.
    parameters:
      type: object
      properties:
        sql:
          type: string
          description: Statement to explain.
        analyze:
          type: boolean
          description: Run the statement and report actual timings.
        format:
          type: string
          description: Plan format.
          enum:
            - text
            - json
      required:
        - sql
  - name: mcp__linear__search_issues
    toolset: mcp-linear
    description: Search Linear issues by text, team, assignee or status.
    parameters:
      type: object
      properties:
        query:
          type: string
          description: Text to find in titles and descriptions.
        filter:
          type: object
          properties:
            team:
              type: string
              description: Team key.
            assignee:
              type: string
              description: Assignee email, or me.
            status:
              type: string
              description: Workflow status.
          description: Conditions an issue must meet.
  - name: mcp__linear__create_issue
    toolset: mcp-linear
    description: Create a Linear issue in a team's backlog.
    parameters:
      type: object
      properties:
        team:
          type: string
          description: Team key, such as ENG.
        title:
          type: string
          description: Issue title.
        description:
          type: string
          description: Details in Markdown.
        priority:
          type: string
          description: Issue priority.
          enum:
            - none
            - low
            - medium
            - high
            - urgent
      required:
        - team
        - title
  - name: mcp__linear__update_issue
    toolset: mcp-linear
    description: Update the status, assignee, priority or estimate of a Linear issue.
    parameters:
      type: object
      properties:
        id:
          type: string
          description: Issue identifier, such as ENG-142.
        status:
          type: string
          description: New workflow status.
        assignee:
          type: string
          description: New assignee email.
        priority:
          type: string
          description: New priority.
          enum:
            - none
            - low
            - medium
            - high
            - urgent
        estimate:
          type: integer
          description: Estimate in points.
      required:
        - id
  - name: mcp__linear__create_comment
    toolset: mcp-linear
    description: Add a comment to a Linear issue.
    parameters:
      type: object
      properties:
        issue_id:
          type: string
          description: Issue identifier.
        body:
          type: string
          description: Comment in Markdown.
      required:
        - issue_id
        - body
  - name: mcp__linear__list_cycles
    toolset: mcp-linear
    description: List a Linear team's cycles (sprints) with their dates and progress.
    parameters:
      type: object
      properties:
        team:
          type: string
          description: Team key.
        which:
          type: string
          description: Cycles to return.
          enum:
            - current
            - previous
            - next
            - all
      required:
        - team
  - name: mcp__drive__search
    toolset: mcp-drive
    description: Search the cloud drive for documents, spreadsheets, presentations and folders by name
      or content.
    parameters:
      type: object
      properties:
        query:
          type: string
          description: Search terms.
        kind:
          type: string
          description: Type of item.
          enum:
            - document
            - spreadsheet
            - presentation
            - pdf
            - folder
        modified_after:
          type: string
          description: Only items changed after this date.
      required:
        - query
  - name: mcp__drive__read_document
    toolset: mcp-drive
    description: Read a drive document as text. Spreadsheets are exported as CSV.
    parameters:
      type: object
      properties:
        file_id:
          type: string
          description: Drive file ID.
        format:
          type: string
          description: Export format.
          enum:
            - markdown
            - text
            - csv
      required:
        - file_id
  - name: mcp__drive__upload_file
    toolset: mcp-drive
    description: Upload a local file to a drive folder and return its link.
    parameters:
      type: object
      properties:
        path:
          type: string
          description: Local file path.
        folder_id:
          type: string
          description: Destination folder.
        name:
          type: string
          description: Name to store it under.
      required:
        - path
  - name: mcp__drive__share_file
    toolset: mcp-drive
    description: Share a drive file or folder with a person, group or domain.
    parameters:
      type: object
      properties:
        file_id:
          type: string
          description: Drive file ID.
        permission:
          type: object
          properties:
            type:
              type: string
              description: Kind of recipient.
              enum:
                - user
                - group
                - domain
                - anyone
            role:
              type: string
              description: Access level.
              enum:
                - reader
                - commenter
                - writer
            email:
              type: string
              description: Recipient address.
          required:
            - type
            - role
          description: Access to grant.
      required:
        - file_id
        - permission
  - name: mcp__drive__append_rows
    toolset: mcp-drive
    description: Append rows to a spreadsheet stored in the drive.
    parameters:
      type: object
      properties:
        file_id:
          type: string
          description: Spreadsheet file ID.
        sheet:
          type: string
          description: Sheet name.
        rows:
          type: array
          description: Rows of cell values.
          items:
            type: array
            items:
              type: string
      required:
        - file_id
        - rows
  - name: mcp__weather__get_current
    toolset: mcp-weather
    description: 'Get current weather conditions for a location: temperature, wind and humidity.'
    parameters:
      type: object
      properties:
        location:
          type: string
          description: City name or postal code.
        units:
          type: string
          description: Unit system.
          enum:
            - metric
            - imperial
      required:
        - location
  - name: mcp__weather__get_forecast
    toolset: mcp-weather
    description: Get the daily or hourly weather forecast for up to 14 days, including the chance of precipitation.
    parameters:
      type: object
      properties:
        location:
          type: string
          description: City name or postal code.
        days:
          type: integer
          description: Number of days ahead.
        interval:
          type: string
          description: Forecast resolution.
          enum:
            - daily
            - hourly
      required:
        - location
  - name: mcp__weather__get_alerts
    toolset: mcp-weather
    description: Get active severe weather warnings near a point.
    parameters:
      type: object
      properties:
        latitude:
          type: number
          description: Latitude in degrees.
        longitude:
          type: number
          description: Longitude in degrees.
        severity:
          type: string
          description: Lowest severity to include.
          enum:
            - minor
            - moderate
            - severe
            - extreme
      required:
        - latitude
        - longitude
  - name: mcp__sentry__list_issues
    toolset: mcp-sentry
    description: List errors that Sentry has grouped into issues for a project, with event counts and
      affected users.
    parameters:
      type: object
      properties:
        project:
          type: string
          description: Project slug.
        environment:
          type: string
          description: Environment, such as production.
        period:
          type: string
          description: How far back to look.
          enum:
            - 1h
            - 24h
            - 7d
            - 30d
      required:
        - project
  - name: mcp__sentry__get_event
    toolset: mcp-sentry
    description: Get one Sentry error event with its stack trace, breadcrumbs and tags.
    parameters:
      type: object
      properties:
        issue_id:
          type: string
          description: Sentry issue ID.
        event_id:
          type: string
          description: Event ID; the latest by default.
      required:
        - issue_id
  - name: mcp__sentry__update_issue
    toolset: mcp-sentry
    description: Resolve, ignore or reopen a Sentry issue.
    parameters:
      type: object
      properties:
        issue_id:
          type: string
          description: Sentry issue ID.
        status:
          type: string
          description: New status.
          enum:
            - resolved
            - ignored
            - unresolved
      required:
        - issue_id
        - status
  - name: mcp__sentry__list_releases
    toolset: mcp-sentry
    description: List a project's releases in Sentry with crash-free rates and deploy times.
    parameters:
      type: object
      properties:
        project:
          type: string
          description: Project slug.
        limit:
          type: integer
          description: Maximum number of releases.
      required:
        - project
  - name: mcp__sentry__search_traces
    toolset: mcp-sentry
    description: Search Sentry performance traces for slow transactions and spans.
    parameters:
      type: object
      properties:
        project:
          type: string
          description: Project slug.
        transaction:
          type: string
          description: Endpoint or transaction name.
        min_duration_ms:
          type: number
          description: Shortest duration to include.
      required:
        - project
