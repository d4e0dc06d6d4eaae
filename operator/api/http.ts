import { IncomingMessage, ServerResponse } from "node:http";
import express, { type ErrorRequestHandler, type Express, type Router } from "express";
import { errorMessage, InvalidInput } from "#core/contract/errors.ts";
import type { Log } from "#runtime/log.ts";

/** An answer of "no" that the caller is meant to read. */
export class HttpError extends Error {
  readonly status: number;
  readonly reason: string;

  constructor(status: number, reason: string, message: string) {
    super(message);
    this.status = status;
    this.reason = reason;
  }
}

/** Turns whatever a route throws into a body of the server's own form. */
export function createApp(routes: Router[], log: Log, errorBody: (refusal: HttpError) => object): Express {
  const answerFailure: ErrorRequestHandler = (error, request, response, _next) => {
    const refusal = toHttpError(error);
    if (refusal.status >= 500) log.error({ path: request.path, cause: refusal.message }, "a request failed");
    if (response.headersSent) response.destroy();
    else response.status(refusal.status).json(errorBody(refusal));
  };
  const notFound = (): never => {
    throw new HttpError(404, "not-found", "there is no such route");
  };
  return express()
    .disable("x-powered-by")
    .disable("etag")
    .use(...routes, notFound, answerFailure);
}

/**
 * Server options that create each request and response with the app's prototype. Express would otherwise swap that in,
 * after which V8 gives each object hidden classes of its own: kilobytes for an open stream, and a slow path for each write.
 */
export function messageClasses(app: Express) {
  class AppRequest extends IncomingMessage {}
  class AppResponse<Request extends IncomingMessage> extends ServerResponse<Request> {}
  app.request = Object.setPrototypeOf(AppRequest.prototype, app.request);
  app.response = Object.setPrototypeOf(AppResponse.prototype, app.response);
  return { IncomingMessage: AppRequest, ServerResponse: AppResponse };
}

function toHttpError(error: unknown): HttpError {
  if (error instanceof HttpError) return error;
  if (error instanceof InvalidInput) return new HttpError(400, "bad-request", error.message);
  // The body parser's own errors.
  const { expose, status, type } = error as { expose?: boolean; status: number; type: string };
  return expose
    ? new HttpError(status, "bad-request", type)
    : new HttpError(503, "operator-failed", errorMessage(error));
}
