// Uses the Node driver on the server at the port and path given, and prints what it saw as JSON.
const { readFileSync, writeFileSync } = require("node:fs");
const { DBSQLClient, DBSQLParameter, DBSQLParameterType } = require("@databricks/sql");

async function main(port, path, endless) {
  const client = new DBSQLClient({ logger: { log() {} } });
  await client.connect({ host: "127.0.0.1", port: Number(port), path, token: "dev", telemetryEnabled: false });
  const session = await client.openSession({ initialCatalog: "main", initialSchema: "default" });
  const rows = async (starting) => {
    const operation = await starting;
    const all = await operation.fetchAll();
    await operation.close();
    return all;
  };
  const run = (text, options) => rows(session.executeStatement(text, options));
  const names = async (starting, column) => (await rows(starting)).map((row) => row[column]);
  const here = { catalogName: "main", schemaName: "default" };

  const date = new DBSQLParameter({ type: DBSQLParameterType.DATE, value: "2024-02-29" });
  const ordinalParameters = [1, "x", true, 1.5, null, date, new Date("2024-01-02T03:04:05.678Z")];
  const seen = {
    parameters: await run("SELECT ? a, ? b, ? c, ? d, ? e, ? f, ? g", { ordinalParameters }),
    types: await run("SELECT 1.25 d, array(1, 2) a, map('k', 1) m, struct(1 x) s, INTERVAL 14 MONTHS i"),
    count: (await run("SELECT id, repeat('a', 100) FROM range(30000)", { maxRows: 7000 })).length,
    // The driver asks for LZ4 only without cloud fetch.
    lz4: (await run("SELECT repeat(id, 200) t FROM range(10000)", { useCloudFetch: false }))
      .filter((row, id) => row.t === String(id).repeat(200)).length,
    error: await run("TABLE nope").catch((error) => error.response.sqlState),
    tables: await names(session.getTables(here), "TABLE_NAME"),
    columns: await names(session.getColumns({ ...here, tableName: "users" }), "COLUMN_NAME"),
    keys: await names(session.getPrimaryKeys({ ...here, tableName: "users" }), "COLUMN_NAME"),
    tableTypes: await names(session.getTableTypes(), "TABLE_TYPE"),
    server: (await session.getInfo(17)).getValue(),
  };

  const running = await session.executeStatement(endless);
  await running.cancel();

  const staging = { stagingAllowedLocalPath: process.cwd() };
  writeFileSync("source", "bytes");
  await session.executeStatement(`PUT '${process.cwd()}/source' INTO '/Volumes/main/default/v/a'`, staging);
  await session.executeStatement(`GET '/Volumes/main/default/v/a' TO '${process.cwd()}/copy'`, staging);
  await session.executeStatement("REMOVE '/Volumes/main/default/v/a'", staging);
  seen.file = readFileSync("copy", "utf8");

  await client.close();
  console.log(JSON.stringify(seen));
}

main(...process.argv.slice(2));
