// Only a sign-in talks to the provider, so this is loaded on first use.
export { Provider } from "./provider.js";
