export const USER = "id email isAdmin plan foldCopies";
export const SERVER = "version allowRegistration signedInByProxy oidcName summariesEnabled";

export const session = { user: null, server: null };

/** The sub-path that this Feedloom is under, or "". */
export const OWN_PATH = location.pathname.replace(/\/$/, "");

/** Names something in the browser's storage, or a channel, apart from that of another Feedloom on this origin. */
export function ownName(name) {
  return `feedloom${OWN_PATH}.${name}`;
}
