const { Database } = await window.initSqlJs();
const database = new Database();
database.run("create table files as select zeroblob(40000000) as content");
const [{ values }] = database.exec("select sqlite_version()");
document.getElementById("out").textContent = `OK ${values[0][0]}`;
