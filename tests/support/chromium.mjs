import { execFileSync } from "node:child_process";
import { chromium } from "playwright-core";

// The Chromium on the PATH, headless, and unable to reach any host.
export const launchChromium = () =>
  chromium.launch({
    executablePath: execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
    args: ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND"],
  });
