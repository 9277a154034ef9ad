// A bot in JavaScript. Try it: bigtwo eval "cmd:node examples/node_bot.js" --against greedy
// It sheds as many cards as it can, as low as it can. Legal plays come in rising order.
const size = (play) => (play === "pass" ? 0 : play.split(" ").length);

require("node:readline")
  .createInterface({ input: process.stdin })
  .on("line", (line) => {
    const { id, legal } = JSON.parse(line);
    const play = legal.reduce((best, other) => (size(other) > size(best) ? other : best));
    console.log(JSON.stringify({ id, play }));
  });
