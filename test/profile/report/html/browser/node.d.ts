// Debian's own nodejs has Node's types and other builds of it do not, so they are left untyped.
declare module 'node:*';
