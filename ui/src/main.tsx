import "@fontsource-variable/inter/wght.css";
import "@fontsource-variable/jetbrains-mono/wght.css";
import "./styles/base.css";
import "./styles/controls.css";
import "./styles/notices.css";
import "./styles/containers.css";
import "./styles/layout.css";
import "./styles/editor.css";
import "./styles/results.css";
import "./styles/pages.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { cache, watchServer } from "./api/client";
import { App } from "./shell/App";

watchServer();
createRoot(document.getElementById("root") as HTMLElement).render(
  <QueryClientProvider client={cache}>
    <App />
  </QueryClientProvider>,
);
