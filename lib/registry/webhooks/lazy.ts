// Only a process that sends webhooks needs this, so it is loaded on first use.
export { Sender } from "./sender.js";
