// tsc knows the browser's globals, so it is the one that reports undefined names.
module.exports = [require("@eslint/js").configs.recommended, { rules: { "no-undef": "off" } }];
