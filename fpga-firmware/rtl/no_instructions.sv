// Stands in where a device file has no instructions of its own.
module custom_instructions (
    input  logic        clk,
    input  logic        reset,
    input  logic        start,
    input  logic [ 6:0] number,
    input  logic [31:0] a,
    input  logic [31:0] b,
    output logic        done,
    output logic [31:0] result
);
  assign done = 1;
  assign result = 0;
endmodule
