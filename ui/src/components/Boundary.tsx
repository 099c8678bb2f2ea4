import { Component, type ReactNode } from "react";
import { Placeholder } from "./lazy";
import { ErrorState, Loading } from "./states";

interface BoundaryProps {
  children?: ReactNode;
  /** Shown while the code loads. */
  fallback?: ReactNode;
}

/** Wraps a lazy part of the window, so that neither its loading nor its crash takes the rest away. */
export class Boundary extends Component<BoundaryProps, { error?: unknown }> {
  override state: { error?: unknown } = {};

  static getDerivedStateFromError(error: unknown): { error: unknown } {
    return { error };
  }

  override componentDidCatch(error: unknown): void {
    reportError(error);
  }

  override render(): ReactNode {
    const { children, fallback = <Loading /> } = this.props;
    if (this.state.error) {
      return <ErrorState error={this.state.error} onRetry={() => this.setState({ error: undefined })} />;
    }
    return <Placeholder value={fallback}>{children}</Placeholder>;
  }
}
