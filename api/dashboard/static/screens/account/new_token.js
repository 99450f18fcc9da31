// Making an API token, for the forms that give one out.
import { addingSecretOnce, isSameText } from "../../api/adding.js";
import { request } from "../../api/client.js";

const CREATE = `mutation($name: String!, $scope: TokenScope, $expiresAt: DateTime) {
  createToken(name: $name, scope: $scope, expiresAt: $expiresAt) { secret } }`;

export const revokeToken = (id) => request("mutation($id: ID!) { revokeToken(id: $id) }", { id });

/** Returns one form's function, which makes a token and gives its secret. */
export function tokenMaker() {
  return addingSecretOnce({
    add: async (input) => (await request(CREATE, input)).createToken.secret,
    list: async () => (await request("{ me { tokens { id name scope lastUsedAt } } }", {}, { waits: false })).me.tokens,
    isFrom: (token, { name, scope }) => !token.lastUsedAt && token.scope === scope && isSameText(token.name, name),
    remove: ({ id }) => revokeToken(id),
  });
}
