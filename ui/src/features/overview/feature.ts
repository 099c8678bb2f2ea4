import { Navigate } from "@tanstack/react-router";
import { createElement } from "react";
import type { Feature } from "@/app/feature";

export const feature: Feature = {
  routes: [{ path: "/", component: () => createElement(Navigate, { to: "/processes", replace: true }) }],
};
