// What each screen asks the engine when it opens.
import { BUSINESS_ERROR } from "./history.mjs";

const HOUR = 3_600_000;

/**
 * @param {number} lastRun
 * @param {number} now In milliseconds.
 * @returns {Record<string, [operation: string, input: unknown][]>}
 */
export function screens(lastRun, now) {
  const ago = (/** @type {number} */ hours) => new Date(now - hours * HOUR).toISOString();
  const process = "load_0";
  const filter = { from: ago(30 * 24) };
  const buckets = { filter, starts: Array.from({ length: 30 }, (_, day) => ago((30 - day) * 24)) };
  const period = { from: ago(18), to: ago(-6) };
  const page = (/** @type {object} */ more, limit = 100) => ({ filter: { ...filter, ...more }, before: null, limit });
  const slice = { offset: 0, limit: 100 };
  return {
    Overview: [
      ["needs_attention", null],
      ["unusual_runs", null],
      ["count_outcomes", { filter: { from: ago(24) }, starts: [ago(24)] }],
      ["run_timeline", period],
      ["coming_due_times", period],
      ["troubled_due_times", null],
      ["unsent_mail", null],
      ["scheduler_status", null],
      ["next_due_times", null],
    ],
    "History trends": [
      ["process_names", null],
      ["count_outcomes", buckets],
      ["search_runs", page({}, 501)],
    ],
    "History of a process": [
      ["count_outcomes", { ...buckets, filter: { ...filter, process } }],
      ["search_runs", page({ process }, 501)],
      ["run_grid", { ...filter, process }],
      ["rank_steps", { ...filter, process }],
    ],
    "History search": [
      ["search_runs", page({ statuses: ["failed"] })],
      ["search_runs", page({ search: "text that no error has" })],
    ],
    "History steps": [["rank_steps", filter]],
    "History business errors": [["business_error_trend", { buckets, error: null }]],
    Dependencies: [["process_dependencies", null]],
    Processes: [
      ["list_processes", null],
      ["next_due_times", null],
    ],
    Process: [
      ["list_processes", process],
      ["list_runs", { process, limit: 100 }],
      ["list_schedules", { process }],
      ["list_saved_values", process],
    ],
    Run: [
      ["get_run", lastRun],
      ["run_changes", lastRun],
      ["run_definition", lastRun],
      ["list_mail", { run: lastRun, limit: 100 }],
    ],
    "Business errors": [
      ["list_business_errors", null],
      ["business_error_occurrences", BUSINESS_ERROR],
    ],
    Schedules: [
      ["list_schedules", {}],
      ["list_due_times", { limit: 100 }],
    ],
    Mail: [
      ["list_mail", { limit: 100 }],
      ["unsent_mail", null],
    ],
    Recipients: [
      ["list_people", { filter: { search: "", group: null, state: null }, slice }],
      ["list_notifications", { search: "", slice }],
      ["get_person", "desk1@example.com"],
    ],
    Reports: [["list_reports", null]],
  };
}
