// The SDK as the one file that nodes serve. It is committed, so that installing the server needs no Node.
export default {
  input: "client/js/src/astragal.ts",
  output: {
    banner: "// Astragal's JavaScript SDK, for browsers and Node. `npm run bundle` writes it from client/js/src.",
    comments: { jsdoc: false },
  },
};
