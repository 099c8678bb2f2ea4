import { type CSSVariablesResolver, createTheme, type MantineColorsTuple } from "@mantine/core";
import { type Colors, colors, type Tone } from "./colors";

export const FONT = '"Inter", system-ui, sans-serif';

// biome-ignore format: a scale reads best on few lines
const accent: MantineColorsTuple = [
  "#eeeffd", "#dcdefb", "#bfc2f8", "#a3a8ff", "#7d83f5", "#6369e6", "#5157d8", "#454ac4", "#393da5", "#2e3183",
];
// biome-ignore format: a scale reads best on few lines
const gray: MantineColorsTuple = [
  "#f5f6f8", "#f0f1f5", "#e9ebef", "#e3e5ea", "#ccd0d9", "#a5abb8", "#5c6373", "#474d5b", "#313541", "#1b1e27",
];
// biome-ignore format: a scale reads best on few lines
const dark: MantineColorsTuple = [
  "#e4e6ec", "#c2c6d1", "#9ba1b0", "#7b8190", "#343844", "#262932", "#1d1f27", "#17181e", "#131419", "#0f1014",
];

const closeButton = { "aria-label": "Close" };

export const theme = createTheme({
  colors: { accent, gray, dark },
  primaryColor: "accent",
  primaryShade: 6,
  black: colors.light.text,
  fontFamily: FONT,
  fontFamilyMonospace: '"JetBrains Mono", ui-monospace, monospace',
  fontSizes: { xs: "12px", sm: "13px", md: "13px", lg: "15px", xl: "18px" },
  spacing: { xs: "6px", sm: "10px", md: "14px", lg: "20px", xl: "28px" },
  radius: { xs: "3px", sm: "4px", md: "6px", lg: "8px", xl: "12px" },
  defaultRadius: "md",
  cursorType: "pointer",
  respectReducedMotion: true,
  headings: {
    fontWeight: "600",
    sizes: {
      h1: { fontSize: "16px", lineHeight: "1.4" },
      h2: { fontSize: "14px", lineHeight: "1.4" },
      h3: { fontSize: "13px", lineHeight: "1.4" },
      h4: { fontSize: "12px", lineHeight: "1.4" },
    },
  },
  components: {
    ActionIcon: { defaultProps: { variant: "subtle", color: "gray" } },
    Badge: { defaultProps: { variant: "light", color: "gray", radius: "sm" } },
    Drawer: { defaultProps: { position: "right", closeButtonProps: closeButton } },
    InputWrapper: { defaultProps: { inputWrapperOrder: ["label", "input", "error", "description"] } },
    Menu: { defaultProps: { shadow: "md", position: "bottom-end" } },
    Modal: { defaultProps: { radius: "lg", closeButtonProps: closeButton, transitionProps: { duration: 100 } } },
    Notification: { defaultProps: { withBorder: true, closeButtonProps: closeButton } },
    NumberInput: { defaultProps: { hideControls: true } },
    Select: { defaultProps: { allowDeselect: false, checkIconPosition: "right" } },
    Tooltip: { defaultProps: { openDelay: 300, fz: "xs", events: { hover: true, focus: true, touch: false } } },
  },
});

const TONES: Tone[] = ["accent", "green", "yellow", "red", "blue", "violet", "gray"];

// Mantine's own shades are too pale for text, so its colour names are pointed at ours.
function schemeVariables(scheme: Colors): Record<string, string> {
  const variables: Record<string, string> = {
    "--mantine-color-body": scheme.surface,
    "--mantine-color-text": scheme.text,
    "--mantine-color-dimmed": scheme.muted,
    "--mantine-color-anchor": scheme.accent,
    "--mantine-color-error": scheme.red,
    "--mantine-color-placeholder": `color-mix(in srgb, ${scheme.muted} 80%, transparent)`,
    "--mantine-color-default-color": scheme.text,
    "--mantine-color-default-border": scheme["border-strong"],
  };
  for (const [name, value] of Object.entries(scheme)) variables[`--dpf-${name}`] = value;
  for (const tone of TONES) {
    const prefix = `--mantine-color-${tone}`;
    const soft = scheme[`${tone}-soft`];
    variables[`${prefix}-text`] = scheme[tone];
    variables[`${prefix}-outline`] = scheme[tone];
    variables[`${prefix}-light-color`] = scheme[tone];
    variables[`${prefix}-light`] = soft;
    variables[`${prefix}-light-hover`] = `color-mix(in srgb, ${scheme[tone]} 5%, ${soft})`;
    if (tone === "accent") continue;
    // Filled controls carry white text in both schemes.
    variables[`${prefix}-filled`] = colors.light[tone];
    variables[`${prefix}-filled-hover`] = `color-mix(in srgb, black 12%, ${colors.light[tone]})`;
  }
  return variables;
}

export const cssVariables: CSSVariablesResolver = () => ({
  variables: {},
  light: schemeVariables(colors.light),
  dark: schemeVariables(colors.dark),
});
