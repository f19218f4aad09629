// Creates items and pages through them, with nothing but the `pg` driver.
//
//   npm install
//   DATABASE_URL=postgresql://app@localhost/tracker node items.js
//
// Without DATABASE_URL, pg reads PGHOST, PGUSER and the other libpq variables.
import pg from "pg";

const db = new pg.Client({ connectionString: process.env.DATABASE_URL });
const wi = pg.escapeIdentifier(process.env.PYWI_SCHEMA ?? "wi");

// pg returns a bigint as a string, so no id loses precision. Pass it back as it is.
async function call(name, ...args) {
  const slots = args.map((_, n) => `$${n + 1}`).join(", ");
  const { rows } = await db.query(`SELECT ${wi}.${name}(${slots}) AS result`, args);
  return rows[0].result;
}

await db.connect();
try {
  // The calls take part in the application's own transaction.
  await db.query("BEGIN");
  const system = await call("system_actor");
  const path = `node-${Date.now()}`;
  const ada = await call("create_user", system, `${path}-ada`);
  const group = await call("create_namespace", system, path);
  await call("set_member", system, group, ada, "owner");
  const project = await call("create_namespace", ada, `${path}/api`, "project");
  for (const title of ["Rotate keys", "Add a login page", "Fix the timeout"]) {
    await call("create_item", ada, project, "issue", title, { labels: ["auth"] });
  }
  await db.query("COMMIT");

  // Naming the columns keeps a query working when a later version adds one.
  const list = `SELECT reference, title, cursor
                FROM ${wi}.list_items($1, $2, $3, page_size => 2, after => $4)`;
  let after = null;
  do {
    const { rows } = await db.query(list, [ada, group, { labels: ["auth"] }, after]);
    for (const item of rows) console.log(item.reference, item.title);
    after = rows.at(-1)?.cursor;
  } while (after);

  // A refusal has a SQLSTATE in class WI.
  await call("create_item", ada, project, "issue", " ").catch((error) => {
    if (!error.code?.startsWith("WI")) throw error;
    console.log(`${error.code}: ${error.message}`);
  });
} finally {
  await db.end();
}
