// The app's own login. The index sends visitors here, with the way back in `return`.
import express from "express";
import { userOfKey } from "./users.js";

const STYLE = `
  :root { color-scheme: light dark; font: 1rem/1.5 system-ui, sans-serif; }
  main { max-width: 22rem; margin: 15vh auto; padding: 0 1rem; }
  input, button { box-sizing: border-box; width: 100%; margin: 0.25rem 0 1rem; padding: 0.5rem; font: inherit; }`;

export const page = (title, body) => `<!doctype html><html lang="en"><meta charset="utf-8">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <title>${title}</title><style>${STYLE}</style><main><h1>${title}</h1>${body}</main></html>`;

// With no action, the form is posted to this same address, query and all.
const loginPage = (problem = "") =>
  page(
    "Sign in to Acme",
    `${problem}<form method="post">
      <label>Username <input name="username" autocomplete="username" required></label>
      <label>Key <input name="key" type="password" autocomplete="current-password" required></label>
      <button>Sign in</button>
    </form>`,
  );

/** Anybody can write a link to this page, so only a path of this app is followed. */
function wayBack({ query }) {
  return typeof query.return === "string" && /^\/(?![/\\])[!-~]*$/.test(query.return)
    ? query.return
    : "/";
}

export const loginRoutes = express.Router();

loginRoutes.get("/login", (_request, response) => response.send(loginPage()));

loginRoutes.post("/login", async (request, response, next) => {
  // Or another site could sign a visitor in to an account of its own.
  if (request.get("Sec-Fetch-Site") === "cross-site") return response.sendStatus(403);
  const user = await userOfKey(request.body?.key);
  if (user === undefined || user.username !== request.body.username) {
    return response.status(403).send(loginPage('<p role="alert">Wrong username or key.</p>'));
  }
  request.session.regenerate((error) => {
    if (error) return next(error);
    request.session.username = user.username;
    response.redirect(303, wayBack(request));
  });
});

loginRoutes.post("/logout", (request, response) => {
  request.session.destroy(() => response.redirect(303, "/login"));
});
