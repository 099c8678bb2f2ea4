// Every colour in the window. Each key is also a CSS variable: `surface` is `--dpf-surface`.
// Tones are readable as text on `surface`, `canvas` and their own soft tint; `-mark` is for bars and dots only.

const light = {
  canvas: "#f5f6f8",
  surface: "#ffffff",
  subtle: "#fafafc",
  hover: "#f0f1f5",
  border: "#e3e5ea",
  "border-strong": "#ccd0d9",
  text: "#1b1e27",
  muted: "#5c6373",
  accent: "#4a4fd0",
  "accent-soft": "#eeeffd",
  "accent-mark": "#6369e6",
  green: "#14713f",
  "green-soft": "#e5f5ec",
  "green-mark": "#34a56a",
  yellow: "#875500",
  "yellow-soft": "#fdf2d9",
  "yellow-mark": "#e3a220",
  red: "#bd2430",
  "red-soft": "#fdecec",
  "red-mark": "#e0474f",
  blue: "#115fbd",
  "blue-soft": "#e6f1fd",
  "blue-mark": "#3a8bea",
  violet: "#8436ad",
  "violet-soft": "#f6ecfb",
  "violet-mark": "#ad66d3",
  gray: "#555c6b",
  "gray-soft": "#eef0f3",
  "gray-mark": "#a5abb8",
};

export type Colors = typeof light;
export type Tone = "accent" | "green" | "yellow" | "red" | "blue" | "violet" | "gray";

const dark: Colors = {
  canvas: "#0f1014",
  surface: "#17181e",
  subtle: "#1b1d24",
  hover: "#23252e",
  border: "#292c36",
  "border-strong": "#3c404d",
  text: "#e4e6ec",
  muted: "#9ba1b0",
  accent: "#a3a8ff",
  "accent-soft": "#252746",
  "accent-mark": "#7d83f5",
  green: "#62d096",
  "green-soft": "#162e24",
  "green-mark": "#36a46c",
  yellow: "#efbd57",
  "yellow-soft": "#332914",
  "yellow-mark": "#d69e2a",
  red: "#ff9094",
  "red-soft": "#3a1c21",
  "red-mark": "#e5565d",
  blue: "#79b8ff",
  "blue-soft": "#172a43",
  "blue-mark": "#4492ec",
  violet: "#d5a0f2",
  "violet-soft": "#30203d",
  "violet-mark": "#ad6bd2",
  gray: "#aab0bd",
  "gray-soft": "#262932",
  "gray-mark": "#626978",
};

export const colors = { light, dark };

/** Sets `--tone`, `--tone-soft` and `--tone-mark` for an element and its children. */
export function toneStyle(tone: Tone): Record<string, string> {
  return {
    "--tone": `var(--dpf-${tone})`,
    "--tone-soft": `var(--dpf-${tone}-soft)`,
    "--tone-mark": `var(--dpf-${tone}-mark)`,
  };
}
