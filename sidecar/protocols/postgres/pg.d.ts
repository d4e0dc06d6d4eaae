/** The parts of node-postgres that answer a server's challenge. It exports them, but has no types for them. */

declare module "pg/lib/crypto/sasl.js" {
  interface Session {
    mechanism: string;
    response: string;
  }
  const sasl: {
    startSession(mechanisms: string[]): Session;
    continueSession(session: Session, password: string, serverData: string): Promise<void>;
    finalizeSession(session: Session, serverData: string): void;
  };
  export default sasl;
}

declare module "pg/lib/crypto/utils.js" {
  const utils: { postgresMd5PasswordHash(user: string, password: string, salt: Buffer): Promise<string> };
  export default utils;
}
