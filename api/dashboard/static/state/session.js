export const USER = "id email isAdmin plan foldCopies";
export const SERVER = "version allowRegistration signedInByProxy oidcName summariesEnabled";

export const session = { user: null, server: null };
